from clausewise.core.settings import parse_spec, portable_name, split_specs


def test_a_spec_gives_typed_values():
    assert parse_spec("atmix:mixnum=3,shortlist=none,targets=all") == (
        "atmix",
        {"mixnum": 3, "shortlist": None, "targets": "all"},
    )
    assert parse_spec("sanet:attention=false, learning_rate=1e-3")[1] == {"attention": False, "learning_rate": 0.001}


def test_paths_keep_their_colons_and_commas():
    assert parse_spec(r"C:\models\bert") == (r"C:\models\bert", {})
    assert parse_spec(r"C:\bert:pooling=cls") == (r"C:\bert", {"pooling": "cls"})
    assert parse_spec("sanet:vectors=a,b.txt,blocks=2")[1] == {"vectors": "a,b.txt", "blocks": 2}


def test_one_option_may_list_several_specs():
    assert split_specs(["mixup,atmix:mixnum=3,synnum=2,tmix", "none"]) == [
        "mixup",
        "atmix:mixnum=3,synnum=2",
        "tmix",
        "none",
    ]


def test_only_the_last_part_of_a_local_path_is_kept(tmp_path):
    assert portable_name(tmp_path / "encoder") == "./encoder"
    assert portable_name("owner/model") == "owner/model"
