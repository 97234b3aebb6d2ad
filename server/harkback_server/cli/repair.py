"""`harkback check` and `harkback reindex`."""

from typing import Annotated

import typer

from harkback import Client
from harkback_server.cli.options import Where, client_command
from harkback_server.cli.output import counted, show
from harkback_server.cli.progress import wait_until_indexed


@client_command
def check(
    client: Client,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and exit with 1.")] = False,
) -> None:
    """Compare Qdrant and Kuzu with the journal, and rebuild what differs."""
    report = client.check(dry_run=dry_run)
    for finding in report.findings:
        outcome = "" if dry_run else "; rebuilt"
        show(
            f"{finding.store}: differed from the journal for {counted(finding.user_count, 'user')}{outcome}."
        )
    if report.journal_damage:
        show(f"The journal is damaged: {report.journal_damage}. Restore a backup.")
    elif not report.findings:
        show(f"The indexes agree with the journal for {counted(report.user_count, 'user')}.")
    raise typer.Exit(bool(report.journal_damage or (dry_run and report.findings)))


@client_command
def reindex(
    where: Where,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Also build Qdrant and Kuzu anew from kept output.")
    ] = False,
) -> None:
    """Finish indexing with the model in the settings. If it is stopped, the next run goes on from there."""
    with where.connect(abandon_old_model=True) as client:
        wait_until_indexed(client, work=lambda: client.reindex(afresh=afresh))
        show(f"Everything is indexed with {client.status().embedding_model}.")
