use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tutti_sql::Body;

use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Lifetime};

/// Computes its input once, for all the steps that follow.
///
/// The rows are stored in a work table. On Spark they are also cached at the chosen storage level until the run ends.
#[derive(Deserialize, JsonSchema)]
pub struct Cache {
    /// Where Spark keeps the rows.
    #[serde(default)]
    level: Level,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Level {
    /// In memory. Rows that do not fit go to disk.
    #[default]
    MemoryAndDisk,
    /// In memory and on disk, replicated on two executors.
    #[serde(rename = "memory_and_disk_2")]
    MemoryAndDisk2,
    /// Serialized in memory, which takes less space. Rows that do not fit go to disk.
    MemoryAndDiskSer,
    /// Serialized in memory and on disk, replicated on two executors.
    #[serde(rename = "memory_and_disk_ser_2")]
    MemoryAndDiskSer2,
    /// In memory. Rows that do not fit are read again.
    MemoryOnly,
    /// In memory, replicated on two executors.
    #[serde(rename = "memory_only_2")]
    MemoryOnly2,
    /// Serialized in memory, which takes less space.
    MemoryOnlySer,
    /// Serialized in memory, replicated on two executors.
    #[serde(rename = "memory_only_ser_2")]
    MemoryOnlySer2,
    /// On the executors' disks.
    DiskOnly,
    /// On disk, replicated on two executors.
    #[serde(rename = "disk_only_2")]
    DiskOnly2,
    /// On disk, replicated on three executors.
    #[serde(rename = "disk_only_3")]
    DiskOnly3,
    /// In memory outside Java's heap.
    OffHeap,
}

impl StepType for Cache {
    const INFO: Info = super::info("CACHE", "Cache", "hard-drive", (1, Some(1)));
    const KEYWORDS: &str = "persist, materialize, temporary";
    const ALIASES: &[&str] = &["SPARKDATACACHE"];
    const SUBTITLE: &str = "level";

    fn has_effect(_inputs: usize) -> bool {
        true
    }

    fn bind(self, binder: &mut Binder) -> Bound {
        let (rows, dialect) = (binder.input().select_all().finish(), binder.dialect);
        let level = serde_json::json!(self.level).as_str().unwrap_or_default().to_uppercase();
        Bound::effect(rows.clone(), move |context| {
            let staged = context.queries.stage(&rows, Lifetime::Run)?;
            if let Body::Table { name, .. } = &staged.rows.body {
                dialect.cache(name, &level).map(|sql| context.queries.ask(&sql)).transpose()?;
            }
            Ok(Done { rows: staged.count, output: staged.rows })
        })
    }
}
