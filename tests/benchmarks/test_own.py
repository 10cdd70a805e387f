import pytest

from eqscout.benchmarks.laws import Range
from eqscout.benchmarks.own import read_laws
from eqscout.benchmarks.plan import plan_suite
from eqscout.errors import InputError


@pytest.fixture
def laws_of(tmp_path):
    def read(text):
        (path := tmp_path / "mine.csv").write_text(text, encoding="utf-8")
        return read_laws(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,formula,variables\nenergy,m*v**2/2,m=1:5 v=0.1:10:log\n",
        'Variables,Note,Formula,Name\n"m = 1:5, v = 1e-1:10:LOG",a remark,m*v**2/2, energy \n',
        '\ufeffname;formula;variables\r\n\r\nenergy;m*v**2/2;"m:1:5; v:.1:10:log"\r\n',
    ],
)
def test_a_problem_is_read_as_people_write_it(laws_of, text):
    [law] = laws_of(text)
    assert (law.name, str(law.formula)) == ("energy", "m*v**2/2")
    assert law.box == {"m": Range(1, 5), "v": Range(0.1, 10, log=True)}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,2*z,x=1:2", "'z'"),
        ("b,2*(x,x=1:2", "formula"),
        ("b,,x=1:2", "formula"),
        ("b,__import__('os'),x=1:2", "formula"),
        ("b,2*x,", "missing"),
        ("b,2*x,x=1 to 2", "cannot be read"),
        ('b,2*x,"x=1:2,5"', "cannot be read"),
        ("b,2*x,x=2:1", "'x'"),
        ("b,2*x,x=1:1e999", "'x'"),
        ("b,2*x,x=-1:2:log", "log"),
        ("b,2*x,x=1:2 x=3:4", "twice"),
        ("b,sqrt(x),x=-2:-1", "almost nowhere"),
        ("b,x/x,x=1:2", "one value"),
        ("a,3*x,x=1:2", "also called 'a'"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(laws_of, row, cause):
    with pytest.raises(InputError, match=rf"^In line 4 of .*mine\.csv.*{cause}"):
        laws_of(f"name,formula,variables\na,2*x,x=1:2\n\n{row}\n")


def test_several_bad_rows_are_reported_at_once(laws_of):
    with pytest.raises(InputError, match=r"(?s)line 2.*line 4"):
        laws_of("formula,variables\n2*z,x=1:2\n2*x,x=1:2\n2*x,x\n")


@pytest.mark.parametrize(
    ("text", "cause"), [("formula,vars\nx,x=1:2\n", "variables"), ("formula,variables\n", "not 0")]
)
def test_a_table_without_problems_is_refused(laws_of, text, cause):
    with pytest.raises(InputError, match=cause):
        laws_of(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        plan_suite(str(tmp_path / "absent.csv"))
