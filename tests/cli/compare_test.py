"""The scripts of bench/, run as a user does. CLCONV_BUILD_DIR is the folder of the clconv command."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
SVG = "{http://www.w3.org/2000/svg}"


def both_sides(name, pass_name, problem, our_us, peer_us):
    case = {"name": name, "pass": pass_name, "problem": problem, "kernel": "k", "device": "d", "setting": "f32 NCHW"}
    return [case | {"library": "clconv", "median_us": our_us}, case | {"library": "peer", "median_us": peer_us}]


ROWS = [
    *both_sides("wide", "fwd", "c=32", 10, 80),
    *both_sides("wide", "bwd-data", "c=32", 10, 20),
    *both_sides("<thin>", "fwd", "c=64 groups=64", 160, 10),
]


class CompareTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def compare(self, *arguments, status=0, script="compare.py"):
        command = [sys.executable, "-B", ROOT / "bench" / script, *arguments]
        environment = os.environ | {"CLCONV_CACHE_DIR": str(self.folder / "cache")}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return " ".join((done.stdout if status < 2 else done.stderr).split())

    def load(self, rows, *arguments, status=0):
        (self.folder / "run.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return self.compare("--load", "run.jsonl", *arguments, status=status)

    def test_means_by_pass_and_kind(self):
        report = self.load(ROWS)
        self.assertIn("all 3 1.000 0.707 2.000 -", report)
        self.assertIn("dense 2 4.000 8.000 2.000 -", report)
        self.assertIn("worst: <thin> fwd 0.06", report)

    def test_a_case_that_clconv_failed_is_not_hidden(self):
        self.assertIn("INCOMPLETE: clconv has no time for wide fwd", self.load(ROWS[1:], status=1))

    def test_names_must_differ(self):
        self.assertIn("two cases have name=wide", self.load(ROWS + ROWS, status=2))

    def test_chart_has_the_faster_case_further_right(self):
        self.load(ROWS, "--chart", "chart.svg")
        chart = ElementTree.parse(self.folder / "chart.svg")
        self.assertIn("<thin>", [text.text for text in chart.iter(SVG + "text")])
        fastest, faster, slow = [float(mark.attrib["x"]) for mark in chart.iter(SVG + "use")][:3]
        self.assertAlmostEqual((fastest - faster) / (faster - slow), 2 / 5, places=2)

    def test_networks_are_paired_by_name_and_setting(self):
        ours = {"library": "clconv", "setting": "f16 NHWC", "device": "d", "calls": 9, "launches": 2}
        rows = [ours | {"name": "a", "median_us": 100}, ours | {"name": "b", "median_us": 100}]
        rows += [ours | {"library": "cuDNN", "name": name, "median_us": us} for name, us in (("b", 50), ("a", 800))]
        (self.folder / "all").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (self.folder / "part").write_text("".join(json.dumps(row) + "\n" for row in rows[1:]))
        report = self.compare("--load", "all", script="networks.py")
        self.assertIn("a 100 800 8.00 9 calls, 2 launches", report)
        self.assertIn("geometric mean 2.00", report)
        self.assertIn("only one side has timed a", self.compare("--load", "part", script="networks.py", status=2))

    def test_a_saved_run_reports_the_same(self):
        (self.folder / "layers.txt").write_text("name=tiny c=1 k=1 in=8 filter=1\n")
        build = os.environ.get("CLCONV_BUILD_DIR", ROOT / "build")
        device = ["--device", os.environ.get("CLCONV_TEST_DEVICE", "")]
        report = self.compare("layers.txt", "pass=fwd", "--peer", "untuned", "--build", build, *device, "--save", "run")
        self.assertIn("tiny fwd", report)
        self.assertEqual(self.compare("--load", "run"), report)


if __name__ == "__main__":
    unittest.main()
