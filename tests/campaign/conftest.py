import pytest

from eqscout import Campaign

BOX = {"m": (1, 5), "v": (0.1, 10, "log")}


def energy(m, v):
    return 0.5 * m * v**2


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my #1 campaign, 100%41 µ.eqs"


@pytest.fixture
def campaign(file):
    return Campaign(BOX, file=file, target="E", jobs=1)


@pytest.fixture
def answer():
    """Asks for points and tells a law's values there. Gives the proposals."""

    def ask_and_tell(campaign, n=1, law=energy):
        proposals = campaign.ask(n)
        for proposal in proposals:
            campaign.tell(proposal.id, law(**proposal.point))
        return proposals

    return ask_and_tell


@pytest.fixture
def confirmed(campaign, answer):
    answer(campaign, 4)
    for _ in range(12):
        if campaign.status == "confirmed":
            return campaign
        answer(campaign)
    pytest.fail(campaign.result().reason)
