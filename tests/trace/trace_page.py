#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: MIT
"""The page from --html, in Chromium, and names that must stay text in every format."""

import re
from urllib.parse import unquote

from atp_writer import Atp
from harness import *

HOSTILE = '</script><img/src=x/onerror=attacked=1><b>"\\\x1b[31m<!--@SCRIPT@'
BROWSER = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
           "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
           "--window-size=1280,800", *(["--no-sandbox"] if os.geteuid() == 0 else [])]


def loop(rounds, name):
    atp = Atp(f"Application={name}".replace("/", "|"))
    atp.queue("0x10")
    for _ in range(rounds):
        atp.launch("0x10", name=name)
        atp.call("clFinish", "0x10")
    # One place for all, so that they are one finding.
    return scratch_file(".atp", re.sub(r"\t\d+\tmain.c", lambda _: f"\t7\t{name}", str(atp)))


def visit(trace_file):
    page = scratch_file(".html")
    run(MICA, "analyze", "--html", page, trace_file)
    html = page.read_text(encoding="utf-8")
    assert not re.search(r"https?:|\bsrc=\"|<link", html), "the page is not self-contained"
    driver = Path("tests/trace/page_driver.js").read_text()
    page.write_text(html.replace("</body>", f"<script>{driver}</script></body>"), encoding="utf-8")
    profile = scratch_file("-profile")
    # Chromium puts a socket in TMPDIR, whose path must be short.
    done = run(*BROWSER, f"--user-data-dir={profile}", "--enable-logging=stderr", "--dump-dom", page.as_uri(),
               env={"HOME": str(profile), "TMPDIR": "/tmp"})
    seen = re.search(r"<html[^>]*>SEEN (\S+)", done.stdout)
    assert seen, [line for line in done.stderr.splitlines() if "CONSOLE" in line]
    return json.loads(unquote(seen[1]))


@case
def the_timeline_zooms_and_findings_link_into_it():
    seen = visit(loop(5, HOSTILE))
    assert seen["zoom"] > 2 and seen["panned"] and seen["isInView"], seen
    same((seen["position"], seen["nextPosition"]), ("clFinish: 1 of 4", "clFinish: 2 of 4"))
    same((seen["blocks"], seen["pixel"]), (16, [0x5b, 0x9b, 0xea, 255]))
    assert seen["edges"] >= 5 and "Time per kernel" in seen["text"] and "1.50 µs" in seen["text"], seen
    assert HOSTILE in seen["tooltip"] and HOSTILE in seen["text"], seen
    same((seen["attacked"], seen["elements"]), (False, 0))


@case
def a_large_trace_is_merged_but_complete():
    page = scratch_file(".html")
    large = trace(OPENCL, "times 250000 ask end")
    report = analyze("--html", page, large)
    data = json.loads(re.search(r'id="data">(.*?)</script>', page.read_text(), re.DOTALL)[1])
    blocks = data["lanes"][0]["blocks"]
    assert data["grain"] and len(blocks) // 9 <= 200001
    same(sum(blocks[3::9]), report["calls"])


@case
def a_window_keeps_only_its_part():
    _, slices = timeline("--from", "0.000003", "--to", "0.0000049", loop(5, "step"))
    same([each["name"] for each in slices if each["cat"] != "finding"], ["clEnqueueNDRangeKernel", "step", "clFinish"])


@case
def names_stay_text_in_the_other_formats():
    path = loop(2, HOSTILE)
    report, slices = timeline(path)
    same((report["findings"][0]["before"], report["findings"][0]["file"]), (HOSTILE, HOSTILE))
    same({each["name"] for each in slices if each["cat"] == "kernel"}, {HOSTILE})
    for flags in [], ["--calls"]:
        text = run(MICA, "analyze", *flags, path).stdout
        assert HOSTILE.replace("\x1b", "?") in text and "\x1b" not in text
    broken = scratch_file(".atp", path.read_bytes().replace(b"<b>", b"\xff\xc2\x9b"))
    assert "\ufffd" in timeline(broken)[0]["findings"][0]["before"]
    assert "\x9b" not in run(MICA, "analyze", broken).stdout


finish()
