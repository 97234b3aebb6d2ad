"""Harkback beside other memory stores."""
