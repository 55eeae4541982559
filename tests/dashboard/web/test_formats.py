from django.template import Context, Template


def test_a_name_wraps_after_its_underscores_and_stays_text():
    shown = Template("{{ name|breakable }}").render(Context({"name": "MAX_<b>_{}"}))
    assert shown == "MAX_<wbr>&lt;b&gt;_<wbr>{}"
