"""Tells a site's machinery from what its data says."""

import re

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_LAST_WORDS = frozenset({
    "ads", "analytics", "assets", "avatar", "breadcrumb", "breadcrumbs", "classes", "classname",
    "config", "context", "crops", "css", "cursor", "experiments", "favicon", "flags", "guid",
    "handle", "hash", "href", "i18n", "icon", "icons", "id", "ids", "image", "images", "img", "key",
    "alternates", "locales", "logo", "marks", "menu", "menus", "nav", "navigation", "nonce", "path",
    "scripts", "settings", "slug", "src", "srcset", "styles", "sys", "theme", "thumbnail",
    "thumbnails", "token", "tracking", "translations", "typename", "uid", "uuid",
})  # fmt: skip
_KEYS = re.compile(
    r"_links|_embedded|_?key|yoast_head.*|class_?(?:list|name)|potentialAction|isPartOf|nodeType"
    r"|mainEntityOfPage|primaryImageOfPage|footer|media|padding.*|margin(?:top|bottom)"
    r"|(?:text_?)?align(?:ment)?|(?:background|bg|text|font|icon)_?(?:colou?r|size|position)"
    r"|(?:thumbnail|image|icon|logo|\w*media)_?(?:url|type)|menu_?items|css\w+|robots|srText"
    r"|:type|:itemsOrder|dataType|multiValue|column(?:Sizes|Weight)|class_?names|\w+Alignment"
    r"|headingTag|(?:\w*[-_])?(?:namespaces|global_?(?:header|footer))",
    re.I,
)
_VALUES = re.compile(
    r"(?=.*[a-f])[0-9a-f-]{24,}|(?=.*\d)(?=.*[a-z])[a-z0-9+/=]{22,}|data:.*|#[0-9a-f]{3,8}"
    r"|\S+\.(?:p?jpe?g|png|gif|webp|avif|svg|ico|css|m?js|woff2?|mp4)(?:\?\S*)?"
    r"|[\s,.]*|[a-z]+(?:_[a-z]+)*_\d{6,}\w*"
    r"|[\d.]+(?:px|r?em|vh|vw)|(?:rgba?|var|function)\s?\(.*|[^{]{0,80}\{[\s\"]*[\w-]+\"?\s?:.*",
    re.I,
)
# A true or false is mostly a switch of the interface, unless it is about one of these.
_FACTS = re.compile(r"availab|stock|free|includ|sale|sold|remote|support|tax|verified|value", re.I)
_TYPES = ("BreadcrumbList", "ImageObject", "SiteNavigationElement", "WPHeader", "WPFooter")


def is_noise_key(key: str) -> bool:
    last = _WORD_START.split(key.partition("(")[0])[-1].lower()
    is_identifier = key.lower().replace("_", "") in ("vatid", "taxid")
    return not is_identifier and (last in _LAST_WORDS or bool(_KEYS.fullmatch(key)))


def is_noise_value(key: str, value: object) -> bool:
    if isinstance(value, dict):
        return value.get("@type") in _TYPES
    if isinstance(value, bool):
        return not _FACTS.search(key)
    return isinstance(value, str) and bool(_VALUES.fullmatch(value[:500]))
