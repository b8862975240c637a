"""XML elements from nested calls."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def tag(kind: str, /, *children: Element, **attributes: object) -> Element:
    """An element with children and attributes."""
    element = Element(kind, {name: _text(value) for name, value in attributes.items()})
    element.extend(children)
    return element


def leaves(**values: object) -> list[Element]:
    """One element for each keyword, with its value as the text."""
    elements = [Element(name) for name in values]
    for element, value in zip(elements, values.values(), strict=True):
        element.text = _text(value)
    return elements


def system(name: str, *children: Element) -> Element:
    """One of Gazebo's own plugins, by its class name."""
    file = "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in name)
    return tag("plugin", *children, filename=f"gz-sim{file}-system", name=f"gz::sim::systems::{name}")


def document(root: Element) -> str:
    """The file's text."""
    ElementTree.indent(root)
    return f'<?xml version="1.0"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value + 0.0:.9g}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(_text, value))
    return str(value)
