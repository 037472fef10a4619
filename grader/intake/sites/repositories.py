"""A folder of cloned repositories, named `<assignment>-<login>` by GitHub Classroom.

Commit dates are the student's to set, so no time is taken from them.
"""

from dataclasses import replace

from grader.intake.sites import plain
from grader.intake.sites.download import Download, Inventory
from grader.intake.tree import is_code, is_zip, shared_start


def read(listing: Inventory) -> Download:
    folders = [node for node in listing.nodes if node.kind == "folder"]
    names = [node.name for node in folders]
    slug = listing.folder.removesuffix("submissions")
    classroom = slug != listing.folder and slug.endswith("-")
    classroom = classroom and all(name.startswith(slug) for name in names)
    if not classroom:
        slug = shared_start(names, "-") if len(names) > 1 else ""

    attempts, strays = [], []
    for node in listing.nodes:
        attempt = plain.attempt(node, listing.folder)
        if node.kind == "folder":
            login = node.name.removeprefix(slug) or node.name
            student = replace(attempt.student, site="repositories", identifiers={"login": login})
            attempts.append(attempt._replace(student=student))
        elif is_code(node.name) or is_zip(node.name):
            attempts.append(attempt)
        else:
            strays.append(node)
    clones = sum(classroom or ".git" in node.everything for node in folders)
    # One alone may be the instructor's own repository, with the class in it.
    telling = 2 * clones > len(attempts) and (classroom or clones > 1)
    return Download(attempts, strays, clones if telling else 0)
