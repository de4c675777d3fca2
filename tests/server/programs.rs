//! What the API and the command line offer to other programs.

mod batches;
mod command_line;
mod cors;
mod external_ids;
mod methods;
mod reuse;
mod update_times;
