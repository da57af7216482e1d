"""Stands in for `slicer.i18n`, with no translation loaded."""


def tr(text):
    return text


def translate(context, text):
    return text
