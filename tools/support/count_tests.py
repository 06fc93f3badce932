"""Prints how many tests of a JUnit report passed and how many failed."""

import sys
from xml.etree import ElementTree


def main() -> None:
    passed = failed = 0
    for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            failed += 1
        elif case.find("skipped") is None:
            passed += 1
    print(passed, failed)


if __name__ == "__main__":
    main()
