"""Drives headless Chromium through its debugging pipe."""
import contextlib
import json
import os
import subprocess

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,1024",
         "--remote-debugging-pipe"]


class Page:
    def __init__(self, process, url):
        self._process, self._session = process, {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Page.enable")
        self.send("Page.navigate", url=url)
        while self.evaluate("[document.URL, document.readyState]") != [url, "complete"]:
            pass

    def _receive(self):
        data = bytearray()
        while (byte := self._process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has gone"
            data += byte
        return json.loads(data)

    def send(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (reply := self._receive()):
            assert reply["method"] != "Page.javascriptDialogOpening"
        return reply["result"]

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply
        return reply["result"].get("value")

    def click(self, selector):
        x, y = self.evaluate(f"""(box => [box.x + box.width / 2, box.y + box.height / 2])(
            document.querySelector({json.dumps(selector)}).getBoundingClientRect())""")
        for kind in "mousePressed", "mouseReleased":
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)


@contextlib.contextmanager
def open_page(work, name):
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = ["timeout", "200", "chromium", *FLAGS, *as_root, "--user-data-dir=browser"]
    with work.start("sh", "-c", 'exec "$@" 3<&0 4>&1 >&2', "sh", *command, text=False,
                    stdin=subprocess.PIPE, stderr=subprocess.DEVNULL,
                    env={"HOME": str(work.path)}) as process:
        try:
            yield Page(process, (work / name).as_uri())
        finally:
            process.terminate()
