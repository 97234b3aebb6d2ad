"""Every RPC, by every client, at every size."""
