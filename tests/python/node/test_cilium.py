import pytest

from respray_lab.node.standins.tools import cilium


@pytest.mark.parametrize("prefix", ["", "INSTALLATION FAILED: ", "UPGRADE FAILED: "])
def test_an_error_has_none_of_the_words_of_helms_command_line(prefix):
    assert cilium.reason_in(f"Error: {prefix}no way: Error: x\n") == "no way: Error: x"
