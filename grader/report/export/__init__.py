"""What goes back to the course site: `grades` in its gradebook, and `feedback` for each student."""

from grader.intake.tables import TableFile as GradebookFile
from grader.report.export.feedback import FEEDBACK_SITES, prepare_feedback
from grader.report.export.grades import SITES, Export, ExportOptions, prepare_export, remember

__all__ = [
    "FEEDBACK_SITES",
    "SITES",
    "Export",
    "ExportOptions",
    "GradebookFile",
    "prepare_export",
    "prepare_feedback",
    "remember",
]
