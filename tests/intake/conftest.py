import pytest

from grader.intake import find_class
from tests.intake.layouts import as_folder, as_zip


@pytest.fixture(params=[as_folder, as_zip], ids=["folder", "zip"])
def download(request, tmp_path):
    """Finds the class in some files, once unpacked and once zipped."""
    return lambda files, **options: find_class(
        [request.param(tmp_path / "download", files)], **options
    )
