use std::collections::HashMap;

use futures_util::future::join_all;
use hopwell_core::{
    BatchId, Image, ImageId, LinkId, OwnerId, UserId,
    ports::{Directory, ImageQuota, Write},
};

use super::winners;
use crate::samples::time;

#[macro_export]
macro_rules! campaigns_suite {
    ($set_up:ident) => {
        $crate::suite!(
            campaigns,
            $set_up,
            [
                presets_are_kept_by_workspace_and_kind_up_to_a_limit,
                images_are_kept_up_to_their_uploaders_quota,
                a_repeated_batch_of_late_visits_counts_once,
            ]
        );
    };
}

pub async fn presets_are_kept_by_workspace_and_kind_up_to_a_limit(directory: &dyn Directory) {
    let (owner, other) = (OwnerId::generate(), OwnerId::generate());
    let names = ["é", "b", "a", "d"];
    assert_eq!(
        winners(&join_all(names.map(|name| directory.put_preset(owner, "k", name, "1", 2))).await),
        2
    );
    let kept = directory.presets(owner, "k").await.unwrap();
    assert!(kept.len() == 2 && kept.is_sorted(), "{kept:?}");
    let name = &kept[0].0;
    for (owner, kind) in [(owner, "k"), (owner, "other"), (other, "k")] {
        assert_eq!(directory.put_preset(owner, kind, name, "2", 2).await, Ok(Write::Applied));
    }
    assert_eq!(directory.preset(owner, "k", name).await, Ok(Some("2".into())));
    assert_eq!(directory.remove_preset(owner, "k", name).await, Ok(Write::Applied));
    assert_eq!(directory.remove_preset(owner, "k", name).await, Ok(Write::Conflict));
    assert_eq!(directory.presets(other, "k").await, Ok(vec![(name.clone(), "2".into())]));
}

pub async fn images_are_kept_up_to_their_uploaders_quota(directory: &dyn Directory) {
    let (owner, heir, uploaded_by) = (OwnerId::generate(), OwnerId::generate(), UserId::generate());
    let image = |second| Image {
        id: ImageId::generate(),
        owner,
        uploaded_by,
        created_at: time(second),
        media_type: "image/png".into(),
        width: 3,
        height: 2,
        bytes: 600_000,
    };
    let (old, new, file) = (image(1), image(2), vec![7; 600_000]);
    let add = async |image: &Image, count, bytes| {
        directory.add_image(image, file.clone(), ImageQuota { count, bytes }).await.unwrap()
    };
    assert_eq!(add(&old, 1, 1).await, Write::Applied);
    assert_eq!(add(&old, 1, 1).await, Write::Applied);
    assert_eq!([add(&new, 1, 1 << 30).await, add(&new, 2, 600_000).await], [Write::Conflict; 2]);
    assert_eq!(add(&new, 2, 600_001).await, Write::Applied);
    assert_eq!(directory.images(owner).await, Ok(vec![new.clone(), old.clone()]));
    assert!(directory.image_file(old.id).await == Ok(Some(("image/png".into(), file.clone()))));

    directory.remove_image(old.id).await.unwrap();
    directory.move_images(owner, heir).await.unwrap();
    assert_eq!(directory.image(old.id).await, Ok(None));
    assert_eq!(directory.images(heir).await, Ok(vec![Image { owner: heir, ..new }]));
}

pub async fn a_repeated_batch_of_late_visits_counts_once(directory: &dyn Directory) {
    let links = Vec::from_iter((0..120).map(|_| LinkId::generate()));
    let (first, counts) = (BatchId::generate(), [(links[0], 2), (links[119], 5)]);
    for batch in [first, first, BatchId::generate()] {
        directory.add_late_visits(batch, &counts).await.unwrap();
    }
    assert_eq!(
        directory.late_visits(&links).await,
        Ok(HashMap::from([(links[0], 4), (links[119], 10)]))
    );
    directory.forget_late_visits(&links[1..]).await.unwrap();
    assert_eq!(directory.late_visits(&links).await, Ok(HashMap::from([(links[0], 4)])));
}
