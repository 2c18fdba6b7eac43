//! Counts the cells of an UltraScale+ netlist.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::RESULT_FILE;
use crate::{Error, Export};

/// What a design takes on an UltraScale+ part, by Yosys's mapping.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Area {
    /// All LUTs, with those used as RAM or shift registers.
    pub luts: u64,
    /// The LUTs used as RAM or shift registers.
    pub memory_luts: u64,
    /// Flip-flops.
    pub flip_flops: u64,
    /// Block RAMs of 36 kb. One of 18 kb counts as half.
    pub block_rams: f64,
    /// UltraRAMs, of 288 kb.
    pub ultra_rams: u64,
    /// DSP slices.
    pub dsps: u64,
}

#[derive(Deserialize)]
struct Statistics {
    design: Totals,
}

#[derive(Deserialize)]
struct Totals {
    num_cells_by_type: BTreeMap<String, u64>,
}

impl Export {
    /// Synthesizes the module `top` for UltraScale+. This needs Yosys, and takes minutes for a core.
    pub fn area(&self, top: &str) -> Result<Area, Error> {
        let script = format!(
            "synth_xilinx -family xcup -flatten -noiopad -nowidelut -top {top}; tee -q -o {RESULT_FILE} stat -json -top {top}"
        );
        let (statistics, _): (Statistics, _) = self.yosys(top, &script)?;
        let mut area = Area::default();
        statistics.design.num_cells_by_type.iter().try_for_each(|(cell, &count)| area.add(cell, count))?;
        Ok(area)
    }
}

impl Area {
    fn add(&mut self, cell: &str, count: u64) -> Result<(), Error> {
        match cell {
            "INV" | "LUT1" | "LUT2" | "LUT3" | "LUT4" | "LUT5" | "LUT6" => self.luts += count,
            "FDRE" | "FDSE" | "FDCE" | "FDPE" => self.flip_flops += count,
            "RAMB36E2" => self.block_rams += count as f64,
            "RAMB18E2" => self.block_rams += count as f64 / 2.0,
            "URAM288" => self.ultra_rams += count,
            "DSP48E2" => self.dsps += count,
            "BUFG" | "CARRY4" | "CARRY8" | "MUXF7" | "MUXF8" | "MUXF9" | "GND" | "VCC" | "$scopeinfo" => {}
            _ => {
                let unknown = || Error::Yosys(format!("used the cell `{cell}`, whose size is not known"));
                let luts = count * memory_luts(cell).ok_or_else(unknown)?;
                self.luts += luts;
                self.memory_luts += luts;
            }
        }
        Ok(())
    }
}

/// The LUTs that one distributed RAM or shift register occupies.
fn memory_luts(cell: &str) -> Option<u64> {
    Some(match cell {
        "SRL16E" | "SRLC32E" | "RAM32X1S" | "RAM64X1S" => 1,
        "RAM32X1D" | "RAM64X1D" | "RAM128X1S" => 2,
        "RAM32M" | "RAM64M" | "RAM128X1D" | "RAM256X1S" => 4,
        "RAM32M16" | "RAM64M8" | "RAM256X1D" | "RAM512X1S" | "RAM32X16DR8" | "RAM64X8SW" => 8,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn luts_include_those_used_as_memory() {
        let mut area = Area::default();
        for (cell, count) in [("LUT3", 5), ("RAM64M8", 2), ("SRL16E", 1), ("RAMB18E2", 3), ("CARRY4", 9)] {
            area.add(cell, count).unwrap();
        }
        assert_eq!(area, Area { luts: 22, memory_luts: 17, block_rams: 1.5, ..Area::default() });
    }

    #[test]
    fn an_unknown_cell_is_an_error_rather_than_free() {
        assert!(Area::default().add("FIFO36E2", 1).unwrap_err().to_string().contains("FIFO36E2"));
    }
}
