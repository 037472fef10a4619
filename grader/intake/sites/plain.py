"""No site: each file, zip or folder is one submission."""

from grader.common.record import Student
from grader.intake.sites.download import Attempt, Download, Inventory, whole
from grader.intake.tree import Node, split_extension


def read(listing: Inventory) -> Download:
    return Download([attempt(node, listing.folder) for node in listing.nodes], [], 0)


def attempt(node: Node, folder: str) -> Attempt:
    student_id = node.name if node.kind == "folder" else split_extension(node.name)[0]
    longer = (node.name, f"{folder}/{node.name}") if folder else (node.name,)
    return Attempt(None, Student(student_id), (whole(node),), longer)
