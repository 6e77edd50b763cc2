"""Pictures that users name."""

import pytest

import meshkit as mk


@pytest.mark.parametrize(
    ("name", "data", "media_type"),
    [
        ("saved.png", b"\xff\xd8\xff\xe0", "image/jpeg"),
        ("download", b"RIFF\n\0\0\0WEBPVP8 ", "image/webp"),
        ("SHOT.PNG", b"\x89PNG\r\n", "image/png"),
    ],
)
def test_a_picture_has_the_type_of_its_content(name, data, media_type, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / name).write_bytes(data)
    assert mk.Image.from_file(f"~/{name}") == mk.Image(media_type, data)


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "a.bmp").write_bytes(b"BM")
    with pytest.raises(mk.InvalidOption, match="is not a PNG, JPEG, GIF or WebP image"):
        mk.Image.from_file(tmp_path / "a.bmp")
