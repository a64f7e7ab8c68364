from yogcfg.review.report.patches import coloured

HEAD = "diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n"
TOOLS = ", ".join(f"tool_{number}" for number in range(300))


def test_only_the_changed_words_of_a_line_are_marked():
    html = coloured(f"{HEAD}-[<a>, old, b]\n+[<a>, new, b]\n")
    assert "<del>-[&lt;a&gt;, <mark>old, </mark>b]\n</del>" in html
    assert "<ins>+[&lt;a&gt;, <mark>new, </mark>b]\n</ins>" in html


def test_shortening_keeps_all_that_changed():
    widened = TOOLS.replace("tool_150, ", "tool_150, deploy, ")
    html = coloured(f"{HEAD}-{TOOLS}\n+{widened}\n {TOOLS}\n+{TOOLS}\n", shorten=True)
    assert "<mark>deploy, </mark>" in html
    assert html.count("tool_75,") == 1 and f"<ins>+{TOOLS}\n</ins>" in html
