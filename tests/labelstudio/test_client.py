import httpx
import pytest

from arcloop_labelstudio.client import LabelStudio, LabelStudioError


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://localhost", "http://", "http://:8080", "http://[::1:8080"])
def test_a_mistyped_address_is_named(url):
    with pytest.raises(LabelStudioError, match="must start with http"):
        LabelStudio(url, "token")


@pytest.mark.parametrize(
    ("host", "is_local"), [("localhost", True), ("127.0.1.1", True), ("[::1]", True), ("studio.example", False)]
)
def test_a_proxy_is_never_handed_the_texts_of_a_label_studio_on_this_machine(host, is_local, monkeypatch):
    given = {}
    monkeypatch.setattr(httpx, "Client", lambda **options: given.update(options))
    LabelStudio(f"http://{host}:8080", "token")
    assert given["trust_env"] is not is_local
