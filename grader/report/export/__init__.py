"""What goes back to the course site: grades in its gradebook, and a page for each student."""

from grader.report.export.feedback import (
    FEEDBACK_SITES,
    Feedback,
    feedback_zip,
    prepare_feedback,
)
from grader.report.export.filling import Change
from grader.report.export.grades import (
    SITES,
    Export,
    GradebookFile,
    Options,
    prepare_export,
    remember,
)

__all__ = [
    "FEEDBACK_SITES",
    "SITES",
    "Change",
    "Export",
    "Feedback",
    "GradebookFile",
    "Options",
    "feedback_zip",
    "prepare_export",
    "prepare_feedback",
    "remember",
]
