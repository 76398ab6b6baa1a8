"""The editor's whole loop, in a real browser."""

import pytest

from dagcheck import Graph, read_graph
from dagcheck.common.wording import printable
from tests.support.browser import outside_the_window
from tests.support.reports import AWKWARD, LONG

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def visit(browser):
    """Any script error, or request to another server, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", faults.append)
    expect.set_options(timeout=30_000)

    def visited(served):
        own = (served.url.partition("?")[0], "data:", "blob:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(served.url)
        settle(page, 0)
        return page

    yield visited
    page.close()
    assert not faults


def settle(page, edits):
    """The verdict, once the page has this many edits and their check."""
    expect(page.locator("#history li")).to_have_count(edits)
    page.wait_for_selector("#report[aria-busy=false]")
    return page.inner_text("#verdict h1")


def node(page, name):
    return page.get_by_role("button", name=name, exact=True).and_(page.locator(".node"))


def click_edge(page, description):
    point = (
        page.locator(".edge", has_text=description)
        .locator(".reach")
        .evaluate(
            """path => {
                const middle = path.getPointAtLength(path.getTotalLength() / 2);
                const { x, y } = middle.matrixTransform(path.getScreenCTM());
                return { x, y };
            }"""
        )
    )
    page.mouse.click(point["x"], point["y"])


def places(page):
    return page.eval_on_selector_all(".node", "all => all.map(node => node.getAttribute('transform'))")


def drawn_edges(page):
    return set(page.locator("#drawing .edge title").all_text_contents())


def test_the_whole_loop_by_mouse(start, visit):
    served = start()
    page = visit(served)
    assert settle(page, 0) == "Contradicted"
    before, on_screen = places(page), node(page, "a").bounding_box()

    node(page, "a").click(), node(page, "c").click(), page.click("text=Add edge")
    assert settle(page, 1) == "Not contradicted"
    assert node(page, "a").bounding_box() == pytest.approx(on_screen, abs=2)
    click_edge(page, "c -> d"), page.click("text=Reverse edge")
    assert settle(page, 2) == "Contradicted" and "d -> c" in drawn_edges(page)
    page.click("#undo")
    assert settle(page, 1) == "Not contradicted"
    page.click("#redo"), settle(page, 2), page.click("#undo"), settle(page, 1)
    click_edge(page, "a -> b"), page.click("text=Remove edge"), settle(page, 2)
    node(page, "a").click(), node(page, "b").click(), page.click("text=Add hidden cause")
    assert settle(page, 3) == "Not contradicted"

    page.select_option("#column", "e"), page.click("#add-node")
    assert settle(page, 4) == "Contradicted"
    page.click(".finding [data-apply] >> nth=0")
    assert settle(page, 5) == "Not contradicted"
    (
        page.keyboard.press("Escape"),
        node(page, "d").click(),
        page.check("[data-role=adjusted]"),
        settle(page, 6),
    )
    assert "your own adjustment set {d} fails" in page.inner_text("#remarks")
    page.uncheck("[data-role=adjusted]"), settle(page, 7), page.check("#estimate")
    expect(page.locator("#verdict")).to_contain_text("Your estimate is")
    assert places(page)[:4] == before

    page.reload(), settle(page, 7)
    assert page.locator("#history li").all_text_contents()[:3] == [
        "add a -> c",
        "remove a -> b",
        "add a <-> b",
    ]
    assert "The data chose these edits" in page.inner_text("#history") and "7 edits" in page.inner_text(
        "#methods"
    )
    page.click("#plots summary"), page.locator("#effects").scroll_into_view_if_needed()
    page.wait_for_function("() => document.querySelector('#effects img').naturalWidth > 0")
    original = read_graph(served.path)
    page.click("#save")
    expect(page.locator("#saved")).to_have_text("saved")
    saved = read_graph(served.path)
    assert {" ".join(edge) for edge in saved.edges()} == drawn_edges(page) and "// mine" in saved.text
    assert saved.positions[:4] == original.positions and len(saved.positions) == 5


def test_the_whole_loop_by_keyboard(start, visit):
    served = start("dag { a -> b; c; d }")
    page = visit(served)
    press = page.keyboard.press

    def tab_to(target):
        for _ in range(80):
            if target.evaluate("element => element === document.activeElement"):
                return
            press("Tab")
        pytest.fail("Tab does not reach it")

    (
        tab_to(node(page, "b")),
        press("Enter"),
        tab_to(node(page, "c")),
        press("Space"),
        press("Enter"),
        settle(page, 1),
    )
    assert drawn_edges(page) == {"a -> b", "b -> c"}
    expect(node(page, "b")).to_be_focused()
    tab_to(page.locator(".edge", has_text="a -> b")), press("Delete"), settle(page, 2)
    press("Control+z"), settle(page, 1), press("Control+Shift+z"), settle(page, 2)
    assert drawn_edges(page) == {"b -> c"}
    tab_to(node(page, "a")), press("Enter"), tab_to(page.locator("[data-role=exposure]")), press("Space")
    assert settle(page, 3) == "Contradicted"
    tab_to(page.locator("[data-apply=plan]")), press("Enter")
    assert settle(page, 4) != "Contradicted"
    press("Control+s")
    expect(page.locator("#saved")).to_have_text("saved")
    assert read_graph(served.path).exposure == ("a",)


def test_mistakes_are_explained_and_lose_nothing(start, visit):
    served = start()
    page = visit(served)
    edges = drawn_edges(page)
    node(page, "d").click(), node(page, "a").click(), page.click("text=Add edge")
    expect(page.locator("#notice")).to_contain_text("cycle: a -> b -> c -> d -> a")
    page.click("#dismiss")

    typed = page.input_value("#text").replace("}", "a -> \n}")
    page.fill("#text", typed), page.click("#save")
    expect(page.locator("#text-problem")).to_contain_text("Every edge needs a node")
    page.click(".finding [data-apply] >> nth=0")
    expect(page.locator("#notice")).to_contain_text("Apply or discard what you typed")
    page.reload(), settle(page, 0)
    assert page.input_value("#text") == typed and drawn_edges(page) == edges
    page.fill("#text", typed.replace("a -> \n", "a -> c\n")), page.press("#text", "Control+Enter")
    assert settle(page, 1) == "Not contradicted" and not page.inner_text("#text-problem")

    served.path.write_text(theirs := "a -> b\n")
    page.click("#save")
    expect(page.locator("#notice")).to_contain_text("has changed")
    assert served.path.read_text() == theirs
    page.click("text=Save anyway")
    expect(page.locator("#saved")).to_have_text("saved")
    assert ("a", "c") in read_graph(served.path).directed


@pytest.mark.parametrize("names", [AWKWARD[:4], AWKWARD[4:], LONG])
def test_any_name_can_be_edited_on_any_screen(start, visit, table, names):
    a, b, c, d = names
    graph = Graph(names, [(a, b), (b, c), (c, d)], exposure=[b], outcome=[c])
    served = start(graph.to_dagitty(), table.rename(columns=dict(zip("abcd", names, strict=True))))
    page = visit(served)
    for width, media in ((375, "screen"), (673, "print"), (1280, "screen")):
        page.set_viewport_size({"width": width, "height": 800}), page.emulate_media(media=media)
        assert not outside_the_window(page, ".edits td, .bar > *")
    node(page, printable(a)).click(), node(page, printable(c)).click(), page.click("text=Add edge")
    assert settle(page, 1) == "Not contradicted"
    assert (a, c) in read_graph(served.checked()["text"]).directed
    assert page.locator("b").count() == 0 and page.evaluate("window.ran") is None
