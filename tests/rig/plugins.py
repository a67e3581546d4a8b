"""Third-party plugins, laid out as an installer would."""


def install_plugin(machine, name, source):
    site = machine.folder / "site"
    record = site / f"{name}-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[somtum]\n{name} = somtum_{name}\n")
    (site / f"somtum_{name}.py").write_text(source)
    machine.environ["PYTHONPATH"] = str(site)
