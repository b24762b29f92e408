"""The bundler, with the browser as the judge of what is legal JavaScript."""

import pytest

from workbench.widgets.bundle import bundle

MODULES = {
    "main.js": """
        // import { gone } from "./gone.js";
        import {a as b,
          c} from './parts/one.js'
        import * as two from "./two.js"; import third from "./parts/../three.js";
        const same = "from './nowhere.js'", { late } = await import("./two.js");
        export default { render: () => [b, c, two.same, third, late, same] };
    """,
    "parts/one.js": 'const same = 1; export { same as a }; export { same as c } from "../two.js";',
    "two.js": "export const same = 2, late = 4;",
    "three.js": "/* import './gone.js' */ export default 3;",
}


def test_every_form_of_import_works_and_modules_keep_their_own_names(lab, tmp_path):
    (tmp_path / "parts").mkdir()
    for name, source in MODULES.items():
        (tmp_path / name).write_text(source)
    load = """async code => {
        const module = await import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
        return module.default.render();
    }"""
    rendered = lab.page.evaluate(load, bundle(tmp_path / "main.js").script)
    assert rendered == [1, 2, 2, 3, 4, "from './nowhere.js'"]


def test_a_cycle_is_named(tmp_path):
    (tmp_path / "a.js").write_text('import "./b.js";')
    (tmp_path / "b.js").write_text('import "./a.js";')
    with pytest.raises(ImportError, match=r"a\.js imports itself by way of b\.js"):
        bundle(tmp_path / "a.js")
