mod idempotency;
mod imports;
mod limits;
mod lists;
mod restrictions;
mod tags;
mod writes;

use hopwell_core::{
    Link, UserId,
    ports::{LinkStore, Write},
};
pub use idempotency::*;
pub use imports::*;
pub use limits::*;
pub use lists::*;
pub use restrictions::*;
pub use tags::*;
pub use writes::*;

use crate::samples::time;

#[macro_export]
macro_rules! link_store_suite {
    ($set_up:ident) => {
        $crate::suite!(
            link_store,
            $set_up,
            [
                every_field_comes_back,
                unknown_fields_survive_an_edit,
                a_put_never_overwrites,
                generated_codes_are_exact,
                an_alias_holds_every_letter_case,
                a_further_alias_holds_its_name_like_any_alias,
                domains_have_codes_of_their_own,
                one_racing_put_wins,
                one_racing_update_wins,
                history_comes_newest_first_in_pages,
                a_tombstone_keeps_the_key_and_nothing_else,
                a_stale_deletion_is_refused,
                a_list_is_newest_first_in_pages,
                a_list_is_filtered,
                a_list_follows_edits,
                a_filtered_page_may_be_short,
                tags_are_listed_in_order_with_bounded_counts,
                tags_follow_edits_and_deletions,
                a_link_that_starts_restricted_has_that_in_its_history,
                restricted_links_are_found_by_their_marks,
                many_are_put_in_order_and_conflicts_are_returned,
                only_on_request_does_a_code_shadow_an_alias,
                an_imported_link_is_retained_from_its_import,
                a_domain_has_entries_from_its_first_link_on,
                racing_visitors_take_exactly_the_limit,
                an_edit_gives_no_click_back,
                chosen_keys_include_tombstones,
                expired_links_are_found,
                the_first_idempotency_record_stays,
                an_idempotency_record_is_replaced_only_by_name,
                idempotency_records_lapse,
            ]
        );
    };
}

pub(super) async fn put(store: &dyn LinkStore, link: Link) -> Link {
    assert_eq!(store.put_if_absent(&link).await, Ok(Write::Applied), "{link:?}");
    link
}

pub(super) async fn edit(
    store: &dyn LinkStore,
    link: &Link,
    revise: impl FnOnce(&mut Link),
) -> Link {
    let (link, change) = link.revised(Some(UserId::generate()), time(1), revise).unwrap();
    assert_eq!(store.update(&link, &change).await, Ok(Write::Applied));
    link
}
