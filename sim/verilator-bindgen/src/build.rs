//! Turns Verilog into a library, through the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::cache::Cache;
use crate::model::Library;
use crate::ports::Layout;
use crate::tools::{MAKE_FLAGS, make, make_in_units, run};
use crate::{Error, folder_from, shim};

/// Unset memory reads as zero, and a port that the layout omits is an error.
const VERILATOR_FLAGS: &str = "--cc --exe --prefix Vharness -o model.so -O3 --x-assign 0 --x-initial 0 \
    --timescale 1ps/1ps --output-split 30000 --output-split-cfuncs 2000 -Wno-fatal -Werror-PINMISSING -LDFLAGS -shared";
const COMPILER_FLAGS: &str = "-fPIC -fvisibility=hidden -fno-stack-protector -DVL_USER_FATAL -DVL_USER_FINISH";
const COVERAGE_VARIABLE: &str = "VERILATOR_BINDGEN_COVERAGE";

/// A format of wave files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaveFormat {
    /// Value change dump, as text.
    Vcd,
    /// GTKWave's compressed format. Building it needs zlib's headers, and LZ4's with a recent Verilator.
    Fst,
}

/// What `verilator --version` prints, or why a model cannot be built here: it takes Verilator 5 and `make`.
pub fn verilator_version() -> Result<&'static str, Error> {
    static VERSION: OnceLock<String> = OnceLock::new();
    if let Some(version) = VERSION.get() {
        return Ok(version);
    }
    let version = run(Command::new("verilator").arg("--version"))?.trim().to_string();
    let major = version.split([' ', '.']).nth(1).and_then(|major| major.parse::<u32>().ok());
    if major.is_none_or(|major| major < 5) {
        return Err(Error::Tool {
            tool: "verilator".into(),
            problem: format!("must be version 5 or later: {version}"),
        });
    }
    run(Command::new("make").arg("--version"))?;
    Ok(VERSION.get_or_init(|| version))
}

/// A description of one library to build.
pub struct Build<'a> {
    top: &'a str,
    layout: &'a Layout,
    sources: Vec<&'a str>,
    waves: Option<WaveFormat>,
    coverage: Option<PathBuf>,
    on_compile: fn(&str),
}

impl<'a> Build<'a> {
    /// Starts a build of the module `top`, all of whose ports `layout` lists.
    pub fn new(top: &'a str, layout: &'a Layout) -> Self {
        let coverage = folder_from(COVERAGE_VARIABLE);
        Self { top, layout, sources: Vec::new(), waves: None, coverage, on_compile: |_| () }
    }

    /// Adds the text of a Verilog file.
    pub fn source(mut self, text: &'a str) -> Self {
        self.sources.push(text);
        self
    }

    /// Makes the library able to write waves, which slows it.
    pub fn waves(mut self, format: WaveFormat) -> Self {
        self.waves = Some(format);
        self
    }

    /// Makes each model count its line coverage, and leave it in `folder` as a file for `verilator_coverage`. Setting
    /// `$VERILATOR_BINDGEN_COVERAGE` to a folder does the same for every build.
    pub fn coverage(mut self, folder: &Path) -> Self {
        self.coverage = Some(folder.into());
        self
    }

    /// Calls `notify` with the top's name if the cache lacks the library, before the wait for the compiler.
    pub fn on_compile(mut self, notify: fn(&str)) -> Self {
        self.on_compile = notify;
        self
    }

    /// Loads the library, building it first unless the cache has it. That is in `$VERILATOR_BINDGEN_CACHE`, or else
    /// under the user's cache folder.
    pub fn load(self) -> Result<Library, Error> {
        let mut ports = self.layout.inputs.iter().chain(&self.layout.outputs).chain(&self.layout.probes);
        if let Some((name, _)) = ports.find(|(_, port)| port.width() == 0) {
            return Err(Error::Usage(format!("the port `{name}` has no bits")));
        }
        let files = [
            ("design.v", self.sources.join("\n")),
            ("harness.v", shim::harness(self.top, self.layout)),
            ("shim.cpp", shim::shim(self.layout)),
        ];
        let flags = self.flags();
        let toolchain = (verilator_version()?, std::env::consts::ARCH, &flags, MAKE_FLAGS);
        let cache = Cache::open()?;
        // Make cannot work in a path with spaces, which a user's cache folder may have.
        let scratch = tempfile::tempdir().map_err(Error::file(std::env::temp_dir()))?;
        let library = cache.get("model.so", (toolchain, &files), || {
            (self.on_compile)(self.top);
            for (name, text) in &files {
                let path = scratch.path().join(name);
                fs::write(&path, text).map_err(Error::file(path))?;
            }
            run(Command::new("verilator").current_dir(&scratch).args(&flags).args(files.iter().map(|(name, _)| name)))?;
            let objects = scratch.path().join("obj_dir");
            // Verilator's run-time library takes longer to compile than a small design, and is the same for all.
            for name in self.runtime_objects() {
                let cached = cache.get(name, toolchain, || make(&objects, name, &[]))?;
                fs::read(&cached).and_then(|code| fs::write(objects.join(name), code)).map_err(Error::file(cached))?;
            }
            make_in_units(&objects, "model.so")
        })?;
        Library::open(&library, self.layout.words, self.waves.is_some(), self.coverage)
    }

    fn flags(&self) -> Vec<&'static str> {
        let mut flags: Vec<_> = VERILATOR_FLAGS.split_whitespace().collect();
        flags.extend(["--top-module", shim::HARNESS, "-CFLAGS", COMPILER_FLAGS]);
        // Not `-march=native`: a named feature is part of the cache's key, so machines can share a cache.
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            flags.extend(["-CFLAGS", "-mavx2"]);
        }
        flags.extend(self.waves.map(|format| if format == WaveFormat::Fst { "--trace-fst" } else { "--trace" }));
        flags.extend(self.coverage.is_some().then_some("--coverage-line"));
        flags
    }

    fn runtime_objects(&self) -> impl Iterator<Item = &'static str> {
        let waves =
            self.waves.map(|format| if format == WaveFormat::Fst { "verilated_fst_c.o" } else { "verilated_vcd_c.o" });
        let coverage = self.coverage.is_some().then_some("verilated_cov.o");
        ["verilated.o", "verilated_threads.o"].into_iter().chain(waves).chain(coverage)
    }
}
