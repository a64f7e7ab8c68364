"""Read a report in a browser as a person would: from what is visible, and where it is drawn."""

import re

_ROWS = """rows => rows.map(row => {
  const name = row.querySelector("b");
  return [name.innerText, name.getBoundingClientRect().left, row.classList.contains("context")];
})"""
_HOLDERS = """lines => lines.flatMap(line => [...line.querySelectorAll("dd a")].map(link => [
  link.innerText, line.querySelector("dt").innerText,
  line.closest("details").querySelector("b").innerText,
]))"""


def settled(page):
    """After the events of an action have run, and the page has been drawn."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return page


def type_in(page, text):
    page.fill("#words", text)
    return settled(page)


def item(page, section, name):
    named = page.locator("summary > b", has_text=re.compile(f"^{re.escape(name)}$"))
    return page.locator(f"#{section} .part > details").filter(has=named)


def row(page, name):
    return item(page, "workspaces", name)


def opened(details):
    details.locator("> summary").click()
    settled(details.page)
    return details


def matching(page):
    """The workspaces that are shown for their own sake, and not to complete the tree."""
    return [name for name, _, is_context in _rows(page) if not is_context]


def tree(page):
    """Each visible workspace, with the nearest one above it that is less indented."""
    parents, line = {}, []
    for name, left, _ in _rows(page):
        line = [each for each in line if each[1] < left]
        parents[name] = line[-1][0] if line else None
        line.append((name, left))
    return parents


def holders(page):
    """Each workspace, role and tool that the open entries of Grants list."""
    lines = page.locator("#grants .part > details[open]:visible [data-kind~=holder]:not([hidden])")
    found = set()
    for workspace, role, tool in lines.evaluate_all(_HOLDERS):
        role, _, limits = role.partition(" limited to ")
        role, _, alias = role.partition(" as ")
        found.add((workspace, role, (alias or tool) + limits))
    return found


def top(locator):
    return locator.evaluate("element => element.getBoundingClientRect().top")


def is_in_sight(locator):
    """Whether its middle is on the screen, and nothing covers it."""
    return locator.evaluate("""element => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def _rows(page):
    return page.locator("#workspaces .part > details:visible").evaluate_all(_ROWS)
