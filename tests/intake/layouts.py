"""Laying out invented classes as folders and zips."""

import io
import warnings
import zipfile

from grader.common.uploads import is_spare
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
    """Each student's files as text, by id, without any spare uploads."""
    return {
        one.student.id: {
            name: data.decode() for name, data in read_files(one).items() if not is_spare(name)
        }
        for one in found.submissions
    }


def students(found):
    return {one.student.id: one.student for one in found.submissions}


def flags(found):
    return {
        one.student.id: [flag.kind for flag in one.flags] for one in found.submissions if one.flags
    }


# A participant, a time, and the headings. The last language is invented.
WORKSHEETS = {
    "English": (
        "Participant ",
        "Saturday, 1 March 2025, 9:26 PM",
        "Identifier,Full name,Email address,Status,Group,Grade (Takeaway),Maximum Grade,"
        "Grade can be changed,Last modified (submission),Last modified (grade)",
    ),
    "German": (
        "Teilnehmer/in",
        "Samstag, 1. März 2025, 21:26",
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung,"
        "Bewertung kann geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)",
    ),
    "French": (
        "Participant ",
        "samedi 1 mars 2025, 21:26",
        "Identifiant,Nom complet,Adresse de courriel,Statut,Groupe,Note,Note maximale,"
        "La note peut être modifiée,Dernière modification (travail),Dernière modification (note)",
    ),
    "other": ("参加者", "2025年 03月 1日", "一,二,三,四,五,六,七,八,九 (甲),九 (乙)"),
}


def worksheet(language):
    """Moodle's, with `{}` for the grades of all but the last student."""
    word, time, header = WORKSHEETS[language]
    rows = [
        ("51", "Jane Doe,jdoe", ",{}"),
        ("52", "Al Roe,aroe", "Owls,{}"),
        ("53", "Zoë Poe,zpoe", "Owls,{}"),
        ("54", "Max Moe,mmoe", ","),
    ]
    return f"{header}\n" + "".join(
        f'{word}{number},{who}@example.edu,x,{cells},"10,00",Ja,"{time}",-\n'
        for number, who, cells in rows
    )
