import io
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure


def line(figure, **wanted):
    lines = figure.axes[0].lines
    [found] = [each for each in lines if all(getattr(each, f"get_{k}")() == x for k, x in wanted.items())]
    return found.get_xydata().T


def dots(figure):
    return line(figure, marker="o", markeredgewidth=0)


def test_the_plots_hold_the_data_and_the_formula(noisy):
    figures, trusted = noisy.figures(), noisy.points.drop(index=9)
    predicted = noisy.formula.predict(trusted)
    assert all(isinstance(figure, Figure) for figure in figures.values())
    assert dots(figures["predicted against measured"]) == pytest.approx(
        np.array([predicted, trusted["rate"]])
    )
    assert dots(figures["residuals"])[1] == pytest.approx(100 * (trusted["rate"].to_numpy() / predicted - 1))
    assert dots(figures["along dose"]) == pytest.approx(trusted.to_numpy().T)
    assert line(figures["along dose"], label="suspect").ravel() == pytest.approx(noisy.points.loc[9].tolist())
    assert line(figures["size against error"], label="recommended")[0] == [noisy.formula.size]
    grid, curve = line(figures["along dose"], marker="None")
    assert curve == pytest.approx(noisy.formula.predict({"dose": grid}))


def test_axes_are_logarithmic_only_where_the_data_spans_decades(noisy, nine):
    wide, narrow = noisy.figures()["along dose"].axes[0], nine.figures()["along a"].axes[0]
    assert (wide.get_xscale(), wide.get_yscale()) == ("log", "log")
    assert (narrow.get_xscale(), narrow.get_yscale()) == ("linear", "linear")


def test_exact_rows_lie_on_the_curve_along_one_of_many_variables(nine):
    figure = nine.figures()["along e"]
    (x, y), (grid, curve) = dots(figure), line(figure, marker="None", linestyle="-")
    assert y == pytest.approx(np.interp(x, grid, curve))


def test_a_row_that_only_shares_a_suspects_label_is_not_marked(noisy):
    doubled = replace(noisy, points=noisy.points.rename(index={2: 9}))
    assert line(doubled.figures()["along dose"], label="suspect")[0] == [noisy.points.loc[9, "dose"]]


def test_a_campaigns_plots_mark_failed_runs_and_next_points(start_campaign):
    campaign = start_campaign()
    figures = campaign.figures()
    assert line(figures["placement"], label="failed").ravel().tolist() == campaign.points.iloc[2, :2].tolist()
    assert line(figures["order of v"], label="next")[1].tolist() == [
        run.point["v"] for run in campaign.ask(3)
    ]
    assert line(figures["error by round"], label="on all of them")[0].tolist() == [4, 7]
    assert figures["order of v"].axes[0].get_yscale() == "log"


@pytest.mark.filterwarnings("ignore:Glyph")
def test_dollar_signs_are_drawn_as_they_are_and_the_users_settings_are_left_alone(awkward):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        figures = awkward.figures()
        assert matplotlib.rcParams["font.size"] == 30
    for figure in figures.values():
        figure.savefig(io.BytesIO(), format="png")
    assert figures[r"along cost $\frac{ in $"].axes[0].get_xlabel() == r"cost $\frac{ in $"
