/// One part of the memory budget, in bytes as the gateway counts them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemoryUse {
    pub part: &'static str,
    pub used: u64,
    pub limit: u64,
}
