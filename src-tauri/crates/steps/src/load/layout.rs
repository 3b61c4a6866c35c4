//! How a table that a load creates is sorted, partitioned and spread.

use tutti_model::{Problem, names};
use tutti_sql::{ColumnFlags, Vendor};

use super::Load;
use crate::Binder;
use crate::write::Target;

impl Load {
    /// `rewrites` says whether a later run may do more than add rows.
    pub(super) fn lay_out(
        &self,
        binder: &mut Binder,
        target: &mut Target,
        keys: &[String],
        (vendor, rewrites): (Vendor, bool),
    ) {
        let mut listed = |setting: &str, given: &[String]| {
            let is_there = |name: &&String| names::find(name, target.rows.names()).is_ok_and(|found| found.is_some());
            let given = given.iter().filter(|name| !self.shares_layout || is_there(name));
            target.columns(binder, setting, &Vec::from_iter(given.cloned()))
        };
        let sorted = listed("sort_by", self.settings.sort_by.as_deref().unwrap_or_default());
        let partitions = listed("partition_by", self.settings.partition_by.as_deref().unwrap_or_default());
        let spread = listed("distribute_by", self.settings.distribute_by.as_slice());
        if target.table.exists() {
            return;
        }
        let can_rewrite = vendor.platform().is_none_or(|platform| platform.dialect().features().rewrites_partitions);
        if rewrites && !can_rewrite && !partitions.is_empty() {
            let cause =
                format!("{vendor} cannot replace rows of a partitioned table all at once, and this load would.");
            binder.report("partition_by", Problem::error(cause).cure("Leave the partitions out, or only append."));
        }
        for column in &mut target.write.table.columns {
            let has = |names: &[String]| names.contains(&column.name);
            column.flags = ColumnFlags {
                rank: partitions.iter().chain(&sorted).position(|name| *name == column.name).map(|rank| rank as u16),
                cluster: has(&sorted),
                partition: has(&partitions),
                dist: has(&spread),
                matched: has(keys),
                ..column.flags
            };
        }
    }
}
