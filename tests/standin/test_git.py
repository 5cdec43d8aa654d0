from outerlayer.standin import Submodule, Symlink


def test_trees_have_gits_hashes(installation):
    files = {"a.txt": "hello\n", "a/b": b"\xff", "link": Symlink("a.txt"), "vendor": Submodule()}
    repo = installation.create_repository("hashes", files=files)
    assert repo.git.commits[repo.tip("main")].tree == "9034eb8c4e81d74603ad61dec1c0e67e85f98cba"  # from git write-tree


def test_an_unchanged_folder_keeps_its_sha_and_an_emptied_one_goes(repo, api):
    def entries():
        return {entry["path"]: entry["sha"] for entry in api.get("/git/trees/main").json()["tree"]}

    before = entries()
    repo.commit("main", {"README.md": "changed"})
    assert entries()["src"] == before["src"]
    repo.commit("main", {"src/app.py": None})
    assert list(entries()) == ["README.md"]


def test_a_pull_request_is_compared_from_the_merge_base(repo, api):
    pull = repo.open_pull({"src/app.py": None, "lib/app.py": "print()\n"})
    opened_at = repo.tip("main")
    repo.commit("main", {"unrelated": "x"})
    [file] = api.get("/pulls/1/files").json()
    assert (file["status"], file["previous_filename"], file["filename"]) == ("renamed", "src/app.py", "lib/app.py")
    assert file["contents_url"].endswith(f"?ref={pull.head_sha}")
    assert api.get("/pulls/1").json()["base"]["sha"] == opened_at
    assert api.get("/compare/main...feature").json()["status"] == "diverged"
    pull.merge()
    assert api.get("/compare/main...feature").json()["status"] == "behind"
    assert api.get("/pulls/1/files").json() == [file]


def test_long_lists_of_files_are_cut_short(hub, repo, api):
    repo.open_pull({f"many/{number}": "x" for number in range(3001)})
    assert api.get("/pulls/1").json()["changed_files"] == 3001
    assert api.get("/pulls/1/files?per_page=100&page=31").json() == []
    assert len(api.get("/compare/main...feature").json()["files"]) == 300
    hub.tree_limit = 100
    assert api.get("/git/trees/feature?recursive=1").json()["truncated"]


def test_branch_names_are_url_encoded(repo, api):
    repo.commit("release/1#ü", {})
    assert api.get("/branches/release%2F1%23%C3%BC").json()["name"] == "release/1#ü"
    assert api.get("/branches/release/1#ü").status_code == 404


def test_a_lagging_pull_request_shows_its_old_head(hub, pull, api):
    old = pull.head_sha
    with pull.lagging():
        new = pull.push({"later": "x"})
        assert hub.deliveries[-1].payload["pull_request"]["head"]["sha"] == new
        assert api.get("/pulls/1").json()["head"]["sha"] == old
        assert len(api.get("/pulls/1/files").json()) == 1
    assert api.get("/pulls/1").json()["head"]["sha"] == new
