import time

from tests.review.report.reading import item, opened, type_in
from yogcfg.calls import log


def test_the_marks_from_the_call_log_follow_the_filter(repo, session, cli, visit):
    folder = log.log_folders(log.log_name(session.store.git_dir))[0]
    call = {"workspace": "default", "commit": repo.tip(), "gate": True, "allowed": False}
    for role, tool, age in (("worker", "bash", 0), ("worker", "ancient", 8 * 24 * 3600)):
        log.append(folder, time.time() - age, {**call, "role": role, "tool": tool, "reason": "no"})
    assert cli("fork", "default", "scout").code == cli("report", "-o", "page.html").code == 0
    page = visit("page.html")
    bash = opened(item(page, "grants", "bash"))
    tags = bash.locator("> summary .tag:visible")
    assert tags.all_inner_texts() == ["unused grant", "refused lately"]
    assert "1 call of worker in default" in bash.inner_text()
    assert "ancient" not in page.content()
    type_in(page, "workspace:scout")
    assert tags.all_inner_texts() == [] and bash.is_visible()
