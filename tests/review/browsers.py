"""The few things that a marker's hands and eyes do, in either browser.

Playwright drives only its own build of Firefox, so Debian's is driven by Mozilla's Marionette.
"""

from contextlib import contextmanager

from playwright.sync_api import expect


def keys(page, *names):
    """Press keys that leave the page where it is."""
    for name in names:
        page.keyboard.press(name)


def go_on(page, key="Enter"):
    """Press a key that leads to a page, and wait for that page's script.

    Waiting for its text is not enough: Playwright finds that before the page is shown or has keys.
    """
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    """As `go_on`, by the first link or button of that name."""
    control = page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name))
    with page.expect_navigation():
        control.first.click()


def answer_next_question(page, yes):
    """Answer the page's next question, and return a list that will hold what it asked."""
    asked = []

    def answer(dialog):
        asked.append(dialog.message)
        dialog.accept() if yes else dialog.dismiss()

    page.once("dialog", answer)
    return asked


class ChromiumTab:
    def __init__(self, page):
        self.page = page

    def goto(self, address):
        self.page.goto(address)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key.replace("Shift+", "Shift+Digit"))

    def type(self, text):
        self.page.keyboard.type(text)

    def fill(self, selector, text):
        self.page.locator(selector).fill(text)

    def click(self, selector):
        self.page.locator(selector).click()

    def sees(self, selector, text):
        expect(self.page.locator(selector).first).to_contain_text(text)

    def loading(self):
        return self.page.expect_navigation()


class FirefoxTab:
    def __init__(self, marionette):
        self.marionette = marionette

    def goto(self, address):
        self.marionette.navigate(address)

    def press(self, *keys):
        from marionette_driver.keys import Keys

        for key in keys:
            held = [getattr(Keys, one.upper()) if one[1:] else one for one in key.split("+")]
            hands = self.marionette.actions.sequence("key", "keyboard")
            for one in held:
                hands.key_down(one)
            for one in reversed(held):
                hands.key_up(one)
            hands.perform()

    def type(self, text):
        self.marionette.actions.sequence("key", "keyboard").send_keys(text).perform()

    def fill(self, selector, text):
        field = self._find(selector)
        field.clear()
        field.send_keys(text)

    def click(self, selector):
        self._find(selector).click()

    def sees(self, selector, text):
        self._until(lambda: text in self._find(selector).text, f"no {text!r} in {selector}")

    @contextmanager
    def loading(self):
        run = self.marionette.execute_script
        before = run("return performance.timeOrigin")
        yield
        loaded = "return document.readyState == 'complete' && performance.timeOrigin"
        self._until(lambda: run(loaded) not in (False, None, before), "no new page")

    def _find(self, selector):
        return self.marionette.find_element("css selector", selector)

    def _until(self, condition, message):
        from marionette_driver import Wait, errors

        wait = Wait(self.marionette, 30, ignored_exceptions=errors.MarionetteException)
        wait.until(lambda _: condition(), message=message)
