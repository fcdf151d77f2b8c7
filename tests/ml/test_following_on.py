"""Which files make one recording."""

from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from ml.video.recordings import Span, recordings


def export(lengths, start=0.0, name="gate/{:02}-{:02}_{}.mp4"):
    """Files that follow on, named by whole seconds and a counter."""
    starts = [int(each) for each in accumulate(lengths, initial=start)]
    paths = [name.format(*divmod(second, 60), number) for number, second in enumerate(starts)]
    return {path: Span(second, length, path) for path, second, length in zip(paths, starts, lengths, strict=False)}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.floats(0.3, 70), st.integers(1, 30), st.floats(0, 60), st.randoms())
def test_files_named_by_whole_seconds_are_one_recording_in_any_order(length, count, start, random):
    files = export([length] * count, start)
    assert recordings(dict(random.sample(list(files.items()), count))) == [list(files)]


def test_a_missing_file_or_another_size_parts_a_recording():
    files = export([2.0] * 5)
    names = list(files)
    assert recordings({name: files[name] for name in names if name != names[2]}) == [names[:2], names[3:]]
    files[names[2]] = files[names[2]]._replace(kind="larger")
    assert recordings(files) == [names[:2], [names[2]], names[3:]]


def test_overlapping_exports_and_other_channels_stay_apart():
    first, second = export([2.0] * 40), export([3.0] * 20, 5, "again/{:02}-{:02}_{}.mp4")
    assert recordings(second | first) == [list(first), list(second)]
    one, two = (export([length] * 9, 0, f"{{}}{{:02}}_ch{channel}") for channel, length in ((1, 2.6), (2, 2.4)))
    assert recordings(two | one) == [list(one), list(two)]


def test_a_file_of_unknown_length_is_taken_to_last_until_the_next():
    files = {name: span._replace(seconds=None) for name, span in export([60.0] * 3).items()}
    assert recordings(files) == [list(files)]
