"""Laying out invented classes as folders and zips."""

import io
import warnings
import zipfile

from grader.intake import read_files


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` is a dict, or a list of pairs where a name is repeated."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, data in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, data)
    return content.getvalue()


def as_folder(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def as_zip(path, files):
    path = path.with_name(f"{path.name}.zip")
    path.write_bytes(zipped(files))
    return path


def contents(found):
    """Each student's files as text, by id."""
    return {
        one.student.id: {name: data.decode() for name, data in read_files(one).items()}
        for one in found.submissions
    }


def students(found):
    return {one.student.id: one.student for one in found.submissions}


def flags(found):
    return {
        one.student.id: [flag.kind for flag in one.flags] for one in found.submissions if one.flags
    }
