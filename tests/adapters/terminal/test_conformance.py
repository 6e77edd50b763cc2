from meshkit.testing import AdapterConformance


class TestTerminal(AdapterConformance):
    adapter = "terminal"
    controls = ("interrupt", "keys", "resize")
