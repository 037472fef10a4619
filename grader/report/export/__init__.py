"""What goes back to the course site: grades in its gradebook, and a page for each student."""

from grader.report.export.feedback import (
    FEEDBACK_SITES,
    FeedbackPages,
    feedback_zip,
    prepare_feedback,
)
from grader.report.export.filling import IGNORE, GradeChange
from grader.report.export.grades import (
    SITES,
    Export,
    ExportOptions,
    GradebookFile,
    prepare_export,
    remember,
)

__all__ = [
    "FEEDBACK_SITES",
    "IGNORE",
    "SITES",
    "Export",
    "ExportOptions",
    "FeedbackPages",
    "GradeChange",
    "GradebookFile",
    "feedback_zip",
    "prepare_export",
    "prepare_feedback",
    "remember",
]
