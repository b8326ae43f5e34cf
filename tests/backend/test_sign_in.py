"""The link that opens the dashboard."""

import re
import time

import pytest

from arcloop_backend.app import create_app
from arcloop_backend.service import Service
from arcloop_backend.sign_in import COOKIE_HOURS, LINK_MINUTES, dashboard_link

SECRET, URL = "sesame-sesame", "http://localhost"


@pytest.fixture
def browser(tmp_path):
    return create_app(Service(tmp_path / "home", {"ARCLOOP_SECRET": SECRET})).test_client()


def later(monkeypatch, seconds):
    then = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: then)


def test_the_printed_link_opens_the_dashboard_and_leaves_the_address_bar(browser, cli, monkeypatch):
    monkeypatch.setenv("ARCLOOP_SECRET", SECRET)
    monkeypatch.setenv("ARCLOOP_BACKEND_PUBLIC_URL", URL)
    link = cli("dashboard").out.strip()
    assert browser.get("/").status_code == 401
    page = browser.get(link, follow_redirects=True)
    assert (page.status_code, page.request.url) == (200, f"{URL}/")
    cookie = page.history[0].headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and SECRET not in link + cookie
    assert browser.get("/static/style.css").status_code == 200 and browser.get("/nowhere").status_code == 404


def test_neither_the_link_nor_its_cookie_opens_label_studios_routes(browser):
    link = dashboard_link(URL, SECRET)
    browser.get(link)
    for route in ("/predict", "/webhook", "/setup", "/train"):
        assert browser.post(f"{route}?{link.partition('?')[2]}", json={}).status_code == 401
    assert browser.get("/metrics").status_code == 401


def test_a_link_ends_in_minutes_and_its_cookie_in_hours(browser, monkeypatch):
    link = dashboard_link(URL, SECRET)
    browser.get(link)
    later(monkeypatch, 60 * LINK_MINUTES + 2)
    refused = browser.application.test_client().get(link)
    assert refused.status_code == 403 and "dashboard" in refused.text and "Set-Cookie" not in refused.headers
    again = browser.get(link)  # a browser that is signed in may still use it, but gains no time
    assert again.status_code == 303 and "Set-Cookie" not in again.headers
    later(monkeypatch, 3600 * COOKIE_HOURS)
    ended = browser.get("/")
    assert ended.status_code == 403 and "has expired" in ended.text and "`arcloop dashboard" in ended.text


def test_an_expired_link_explains_itself_and_asks_for_no_password(browser, monkeypatch):
    link = dashboard_link(URL, SECRET)
    later(monkeypatch, 60 * LINK_MINUTES + 2)
    page = browser.get(link, headers={"Accept": "text/html"})
    assert "This link has expired" in page.text and "<code>arcloop dashboard" in page.text
    for address in [link, *re.findall(r'<link rel="stylesheet" href="([^"]+)', page.text)]:
        assert "WWW-Authenticate" not in browser.get(address).headers


@pytest.mark.parametrize(
    ("public", "headers", "is_secure"),
    [
        ("", {}, False),
        ("", {"X-Forwarded-Proto": "https"}, True),
        ("", {"Forwarded": "for=192.0.2.1;proto=https"}, True),
        ("https://localhost", {}, True),
        ("https://arcloop.example", {}, False),
    ],
)
def test_the_cookie_is_secure_behind_a_proxy_with_tls(tmp_path, public, headers, is_secure):
    app = create_app(Service(tmp_path / "home", {"ARCLOOP_SECRET": SECRET, "ARCLOOP_BACKEND_PUBLIC_URL": public}))
    cookie = app.test_client().get(dashboard_link(URL, SECRET), headers=headers).headers["Set-Cookie"]
    assert ("; Secure" in cookie) == is_secure


@pytest.mark.parametrize(
    "link",
    [pytest.param(dashboard_link(URL, "another home's"), id="another home's"), "/?token=", "/?token=a.%C3%A9.%FF"],
)
def test_a_wrong_or_cut_link_is_refused(browser, link):
    assert browser.get(link).status_code == 403


def test_without_a_secret_the_link_is_the_plain_address(cli, tmp_path):
    assert "holds no store" in cli("dashboard", code=1).err
    Service(tmp_path / "home", {})
    assert cli("dashboard").out == "http://127.0.0.1:9090\n"
