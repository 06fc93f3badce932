"""Opens a page in headless Chromium and acts on it: browse.py PAGE STEP...

A step is `text:SELECTOR` (print each match's text), `click:SELECTOR`, `press:SELECTOR:TEXT` (type
that, then Enter), `hover:SELECTOR`, `colours:SELECTOR` (list the palette's colours on a canvas),
`js:EXPRESSION`, `size:WIDTH` or `shot:FILE`. An error in the page, or a request for anything but
the page, is a failure.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Message = dict[str, Any]

FLAGS = [
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
COLOURS = """(canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const seen = new Set(new Uint32Array(data.buffer));
  const pixel = (hex) => parseInt(`ff${hex.match(/\\w\\w/g).reverse().join("")}`, 16);
  const names = ["task", "critical", "parallel", "share", "serial"];
  return names.filter((name) => seen.has(pixel(colour(name)))).join(" ");
})"""


class Browser:
    """Speaks the DevTools protocol on descriptors 3 and 4."""

    def __init__(self, profile: str) -> None:
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null', "sh", *FLAGS]
        self.process = subprocess.Popen(
            [*command, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": profile},
            bufsize=0,
        )
        self.unread = b""
        self.sent = 0
        self.events: list[Message] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self) -> Message:
        assert self.process.stdout
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: object) -> Message:
        assert self.process.stdin
        self.sent += 1
        request = {"id": self.sent, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in reply, reply
        return dict(reply["result"])

    def seen(self, method: str) -> list[Message]:
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, expression: str) -> Any:  # noqa: ANN401 (any JSON value)
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def resize(self, width: int) -> None:
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, url: str) -> None:
        for domain in ("Runtime", "Page", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1400)
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def point_at(self, selector: str, *actions: str) -> None:
        x, y = self.evaluate(f"""(found => {{
          found.scrollIntoView({{ block: "center" }});
          const box = found.getBoundingClientRect();
          return [box.x + box.width / 2, box.y + box.height / 2];
        }})(find({json.dumps(selector)}))""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for action in actions:
            self.call(
                "Input.dispatchMouseEvent", type=action, x=x, y=y, button="left", clickCount=1
            )

    def act(self, verb: str, what: str) -> None:
        if verb == "text":
            matches = f"[...document.querySelectorAll({json.dumps(what)})]"
            for text in self.evaluate(f"{matches}.map((each) => each.innerText)"):
                print(f"{what}:", " ".join(text.split()))
        elif verb == "click":
            self.point_at(what, "mousePressed", "mouseReleased")
        elif verb == "hover":
            self.point_at(what)
        elif verb == "press":
            selector, _, text = what.partition(":")
            self.act("click", selector)
            self.call("Input.insertText", text=text)
            self.call("Input.dispatchKeyEvent", type="keyDown", key="Enter")
        elif verb == "colours":
            print(f"{what}:", self.evaluate(f"{COLOURS}(find({json.dumps(what)}))"))
        elif verb == "js":
            print("js:", self.evaluate(what))
        elif verb == "size":
            self.resize(int(what))
        elif verb == "shot":
            box = self.call("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
            image = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=box)
            Path(what).write_bytes(base64.b64decode(image["data"]))
        else:
            sys.exit(f"there is no step '{verb}'")


def main(page: str, *steps: str) -> None:
    url = Path(page).resolve().as_uri()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            browser.open(url)
            for step in steps:
                browser.evaluate(
                    "new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))"
                )
                assert not (thrown := browser.seen("Runtime.exceptionThrown")), thrown
                browser.act(*step.split(":", 1))
            assert not (thrown := browser.seen("Runtime.exceptionThrown")), thrown
            assert not (logged := browser.seen("Log.entryAdded")), logged
            asked = {each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")}
            assert asked == {url}, asked
        finally:
            browser.process.terminate()
            browser.process.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
