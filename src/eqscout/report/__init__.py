"""Plots of a result, the HTML page that holds them, and a result's display in a notebook."""

from eqscout.report.page import check_report_path, notebook_html, write_report
from eqscout.report.panels import figures
from eqscout.report.subject import Subject

__all__ = ["Subject", "check_report_path", "figures", "notebook_html", "write_report"]
