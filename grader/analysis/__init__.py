"""This package judges what outputs cannot show: method, growth, code rules and written answers."""

from grader.analysis.findings import Analysis, analyse
from grader.analysis.growth import Growth, measure_growth

__all__ = ["Analysis", "Growth", "analyse", "measure_growth"]
