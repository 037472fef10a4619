"""`grader schema` prints the rubric's JSON Schema."""

import click

from grader.rubric.schema import schema_text


@click.command()
def command() -> None:
    """Print the rubric's JSON Schema, for editors."""
    click.echo(schema_text(), nl=False)
