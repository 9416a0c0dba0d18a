import sys

from bedside.text import arrow_file


def test_arrows_threads_get_no_hold_on_pythons_bytes():
    data = b"y,p\n" * 100
    references = sys.getrefcount(data)

    file = arrow_file(data)

    assert sys.getrefcount(data) == references
    assert file.read() == data
