from minutebook_indexing import Columns, InMemory
from minutebook_indexing.text import speakers


def records(*texts):
    return InMemory("lexical").add(*texts).columns.traits.tobytes()


def test_a_label_is_read_once_however_many_there_are_and_whatever_is_added(monkeypatch):
    read = []
    monkeypatch.setattr(speakers, "names_in", lambda label, real=speakers.names_in: read.append(label) or real(label))
    crowd = records(*(f"Guest{n}: Hello." for n in range(300)))
    before = Columns(crowd)
    assert before.spoken_by({"guest7", "guest", "7", "say"}).nonzero()[0].tolist() == [7]
    assert before.spoken_by({"guest"}) is None
    after = Columns(crowd + records("Ana Lopez: Hello."), before)
    assert after.spoken_by({"ana"}).nonzero()[0].tolist() == [300]
    assert before.spoken_by({"ana"}) is None
    assert len(read) == 301
