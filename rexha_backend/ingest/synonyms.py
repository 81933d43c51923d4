"""The one table of column names.

For each kind of file and each role, `|` separates ranks. The best rank present wins, and two columns of
the same rank are ambiguous. Names are compared without case, spaces, punctuation or bracketed remarks.
"""

import re
import unicodedata

RECBOLE_TYPE = re.compile(r":(?:token|float)(?:_seq)?\b")

USER = (
    "user_id | reviewer_id | customer_id | author_id | shopper_id buyer_id member_id client_id profile_id "
    "account_id visitor_id consumer_id uid | user | customer reviewer shopper buyer"
)
EMAIL = (
    "reviewer_email comment_author_email author_email customer_email user_email consumer_email "
    "| email email_address mail"
)
ITEM = (
    "item_id | product_id | asin | business_id gmap_id place_id movie_id book_id listing_id article_id "
    "app_id game_id hotel_id restaurant_id recipe_id iid product_external_id | product_sku | sku item_sku "
    "| product_handle | handle | comment_post_id | product_code item_code item_number product_number "
    "| parent_asin | item product | key | isbn gtin ean upc"
)
ITEM_TITLE = "product_title item_title movie_title book_title | product_name item_name business_name"
PARENT = "parent_asin parent_item_id parent_product_id parent_sku item_group_id variant_of"
REVIEW_TEXT = "review_text review_body review_content | text body content review"

ROLES: dict[str, dict[str, str]] = {
    "reviews": {
        "id": "review_id | comment_id | id",
        "user": USER,
        "email": EMAIL,
        "author": "username user_login | author comment_author author_name reviewer_name "
        "reviewer_display_name customer_name consumer_name profile_name display_name nickname | name",
        "item": f"{ITEM} | {ITEM_TITLE}",
        "item_title": ITEM_TITLE,
        "parent": PARENT,
        "text": f"{REVIEW_TEXT} | comment comments comment_content comment_text feedback review_message "
        "review_comment review_description | message opinion",
        "pros": "",
        "cons": "",
        "title": "review_title review_headline review_summary | title headline | summary | subject",
        "rating": "review_rating review_score review_stars star_rating | rating | stars overall "
        "overall_rating rating_value user_rating | score",
        "time": "unix_review_time | timestamp | review_date review_time review_created review_creation_date "
        "| comment_date_gmt | created_at created date_created created_date creation_date submitted_at "
        "submission_time | datetime | date | time | comment_date published_at posted_at date_added posted",
        "status": "review_status moderation_status status state curated comment_approved approved "
        "is_approved published is_published visible comment_type reviewer_type user_type author_type",
        "hidden": "hidden is_hidden spam is_spam deleted is_deleted rejected is_reply comment_parent "
        "in_reply_to reply_to parent_review_id",
    },
    "items": {
        "item": f"{ITEM} | id",
        "title": f"{ITEM_TITLE} | title | name",
        "description": "description product_description item_description | body_html body long_description "
        "| short_description summary overview abstract synopsis plot about text | reference",
        "parent": f"{PARENT} | parent_id parent",
        "fact": "",
    },
    "facts": {
        "item": f"{ITEM} | subject head head_id entity | id",
        "relation": "relation | predicate property attribute relation_id",
        "value": "value | object tail tail_id",
    },
    "profiles": {
        "user": f"{USER} | {EMAIL}",
        "item": ITEM,
        "user_profile": "user_profile user_summary",
        "item_profile": "item_profile item_summary business_summary",
        "profile": "profile | text summary",
    },
    "references": {
        "user": f"{USER} | {EMAIL}",
        "item": ITEM,
        "reference": "reference reference_explanation | explanation | text",
    },
    "pairs": {"user": f"{USER} | {EMAIL} | author", "item": ITEM},
}


def simplify(name: str) -> str:
    """'Review Created (UTC)' becomes 'reviewcreated', and RecBole's 'user_id:token' 'userid'."""
    name = RECBOLE_TYPE.sub("", unicodedata.normalize("NFKC", name).lower())
    return re.sub(r"\([^()]*\)|[\W_]", "", name)


def ranks(kind: str, role: str) -> list[set[str]]:
    return [set(map(simplify, rank.split())) for rank in ROLES[kind][role].split("|")]


KNOWN_NAMES = frozenset(
    name for kind, roles in ROLES.items() for role in roles for rank in ranks(kind, role) for name in rank
)
