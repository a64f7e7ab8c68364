import pytest

from yogcfg.errors import InvalidInputError
from yogcfg.snapshot import records

RECORD = {"version": 1, "text": "é"}
ID = records.record_id(RECORD)


def test_a_record_keeps_its_id_however_it_is_laid_out():
    for data in (records.record_blob(RECORD).data, b'{"version":1,"text":"\\u00e9"}\r\n'):
        assert records.parse_record(data, "r.json", ID) == RECORD


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b'{"version": 1, "text": "e"}', "damaged-record"),
        (b'{"version": 1, "text": NaN}', "damaged-record"),
        (b'{"version": true}', "damaged-record"),
        (b"\xff", "damaged-record"),
        (b'{"version": 2}', "unknown-version"),
    ],
)
def test_an_altered_or_newer_record_is_refused(data, code):
    with pytest.raises(InvalidInputError) as caught:
        records.parse_record(data, "r.json", ID)
    assert caught.value.code == code
