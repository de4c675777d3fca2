//! Numbered pages.

use hopwell_core::InvalidValue;
use serde_json::{Value, json};

use crate::compat::Params;

pub(super) struct Paging {
    number: usize,
    /// `None` asks for all items on one page.
    size: Option<usize>,
    max_size: usize,
}

impl Paging {
    pub fn take(
        params: &mut Params,
        default_size: Option<usize>,
        max_size: usize,
    ) -> Result<Self, InvalidValue> {
        let number = params.number("page")?.unwrap_or(1);
        let size = match params.number::<isize>("itemsPerPage")? {
            None => default_size,
            Some(-1) => None,
            Some(size) => Some(size.try_into().unwrap_or(0)),
        };
        if number == 0 || size == Some(0) {
            return Err(InvalidValue::new("`page` and `itemsPerPage` start at 1."));
        }
        Ok(Self { number, size, max_size })
    }

    pub fn offset(&self) -> usize {
        (self.number - 1).saturating_mul(self.size.unwrap_or(self.max_size))
    }

    pub fn limit(&self) -> usize {
        self.size.unwrap_or(usize::MAX).min(self.max_size)
    }

    /// A page that was asked to be larger than the limit fails only if it would really be larger.
    pub fn page(&self, items: Vec<Value>, total: usize) -> Result<Value, InvalidValue> {
        let Self { number, size, max_size } = *self;
        if size.unwrap_or(usize::MAX).min(total.saturating_sub(self.offset())) > max_size {
            return Err(InvalidValue(format!(
                "A page can have {max_size} items. Set `itemsPerPage`."
            )));
        }
        let size = size.unwrap_or(total).max(1);
        let mut page = json!({ "pagination": {
            "currentPage": number,
            "pagesCount": total.div_ceil(size).max(1),
            "itemsPerPage": size,
            "itemsInCurrentPage": items.len(),
            "totalItems": total,
        }});
        page["data"] = items.into();
        Ok(page)
    }

    pub fn cut(&self, all: impl ExactSizeIterator<Item = Value>) -> Result<Value, InvalidValue> {
        let total = all.len();
        self.page(all.skip(self.offset()).take(self.limit()).collect(), total)
    }
}
